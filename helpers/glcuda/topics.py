"""What an error or a diagnosis is about. This is the one table from topics to lessons."""

from enum import Enum


class Topic(Enum):
    SET_UP = "back ends, contexts and names", 0
    MAPPING = "who owns a shared object", 0
    BUFFERS = "from a kernel to a buffer and a texture", 1
    TEXTURE_MEMORY = "texture formats, and copies to linear memory", 2
    SAMPLING = "texture objects", 3
    INDEXING = "grids, guards and strides", 4
    LAYERS = "layers, faces and mip levels", 5
    DEPTH = "depth buffers", 6
    COST = "streams, batched maps and memory", 8
    APPLICATIONS = "windows and resizing", 9
    DEBUGGING = "from a symptom to its cause", 10
    TENSORS = "other libraries' arrays, and pictures as they hold them", 11
    PICTURE_FORMATS = "three channels, sRGB, multisampling and video frames", 11
    LIVE = "live pictures, their events and their recordings", 13

    @property
    def lesson(self) -> int:
        return self.value[1]


def see_lesson(lesson: int) -> str:
    return f"See lesson {lesson:02d}."
