from glcuda import check, cudart


def layers_at(resource, level):
    # The starter passed the level where the layer belongs. Even with its arguments in the right
    # order, the sub-resource call gives only one layer, so use the mipmapped array.
    levels = check(cudart.cudaGraphicsResourceGetMappedMipmappedArray(resource))
    return check(cudart.cudaGetMipmappedArrayLevel(levels, level))
