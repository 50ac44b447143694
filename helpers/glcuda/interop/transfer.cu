// Moves texels between a surface and an array with any strides, and converts them on the way.
// Surface accesses are unformatted and addressed in bytes, so each thread moves GROUP neighbouring
// texels as one WORD of up to 16 bytes. transfer.py defines the names in capitals:
//   TEXEL, ELEMENT                     the type of one channel, in the texture and in the array
//   TEXTURE_CHANNELS, ARRAY_CHANNELS   one letter for each channel, such as RGBA, BGR or L
//   KEEPS_NUMBERS                      1 if integers are numbers; 0 if they are shades of 0..1
//   PLANAR                             1 if a group's values of one channel lie aligned in a row
#if defined(SURFACE_LAYERED)
#define SURFACE(op, ...) surf2DLayered##op(__VA_ARGS__, blockIdx.z)
#elif defined(SURFACE_VOLUME)
#define SURFACE(op, ...) surf3D##op(__VA_ARGS__, blockIdx.z)
#elif defined(SURFACE_FLAT)
#define SURFACE(op, ...) surf2D##op(__VA_ARGS__)
#else
#error Define SURFACE_FLAT, SURFACE_LAYERED or SURFACE_VOLUME.
#endif

#if HALF
#include <cuda_fp16.h>
typedef __half float16;
#endif
#if BFLOAT
#include <cuda_bf16.h>
typedef __nv_bfloat16 bfloat16;
#endif
typedef float float32;
typedef double float64;
typedef signed char int8;
typedef unsigned char uint8;
typedef short int16;
typedef unsigned short uint16;
typedef int int32;
typedef unsigned int uint32;
typedef long long int64;

// The largest value of an integer type, and 0 for a float type.
template <typename T> constexpr int64 highest = 0;
template <> constexpr int64 highest<bool> = 1;
template <> constexpr int64 highest<int8> = 0x7F;
template <> constexpr int64 highest<uint8> = 0xFF;
template <> constexpr int64 highest<int16> = 0x7FFF;
template <> constexpr int64 highest<uint16> = 0xFFFF;
template <> constexpr int64 highest<int32> = 0x7FFFFFFF;
template <> constexpr int64 highest<uint32> = 0xFFFFFFFF;
template <> constexpr int64 highest<int64> = 0x7FFFFFFFFFFFFFFF;
template <typename A, typename B> constexpr bool same = false;
template <typename A> constexpr bool same<A, A> = true;

// A shade runs from 0 to 1. It is a double only if the array holds doubles.
template <typename T> struct Shade { typedef float type; };
template <> struct Shade<double> { typedef double type; };
typedef Shade<ELEMENT>::type shade;

template <typename T> __device__ shade to_shade(T value) {
    if constexpr (highest<T> > 0) return shade(value) / shade(highest<T>);
    else if constexpr (sizeof(T) == 2) return float(value);
    else return value;
}

// fmax comes first, because it turns NaN into 0.
template <typename T> __device__ T from_shade(shade value) {
    if constexpr (highest<T> == 0) return T(value);
    else return T(rint(fmin(fmax(value, shade(0)), shade(1)) * shade(highest<T>)));
}

template <typename To, typename From> __device__ To converted(From value) {
    if constexpr (same<To, From>) {
        return value;
    } else if constexpr (KEEPS_NUMBERS) {
        constexpr int64 lowest = int64(To(-1)) < 0 ? -highest<To> - 1 : 0;
        return To(max(lowest, min(int64(value), highest<To>)));
    } else {
        return from_shade<To>(to_shade(value));
    }
}

#define QUOTED(letters) #letters
#define TEXT(letters) QUOTED(letters)
struct TextureSide {
    typedef TEXEL type;
    static constexpr int count = sizeof(TEXT(TEXTURE_CHANNELS)) - 1;
    static constexpr char letter(int channel) { return TEXT(TEXTURE_CHANNELS)[channel]; }
};
struct ArraySide {
    typedef ELEMENT type;
    static constexpr int count = sizeof(TEXT(ARRAY_CHANNELS)) - 1;
    static constexpr char letter(int channel) { return TEXT(ARRAY_CHANNELS)[channel]; }
};

template <typename Side> constexpr int find(char letter) {
    for (int channel = 0; channel < Side::count; ++channel)
        if (Side::letter(channel) == letter) return channel;
    return -1;
}

// Makes the channels of one pixel, from channel C on.
template <typename To, typename From, int C = 0>
__device__ void convert_pixel(typename To::type* to, const typename From::type* from) {
    typedef typename To::type T;
    constexpr char letter = To::letter(C);
    constexpr int own = find<From>(letter), grey = find<From>('L');
    if constexpr (own >= 0) {
        to[C] = converted<T>(from[own]);
    } else if constexpr (letter == 'A') {
        to[C] = KEEPS_NUMBERS ? T(min(highest<TEXEL>, highest<T>)) : from_shade<T>(1);
    } else if constexpr (grey >= 0) {
        to[C] = converted<T>(from[grey]);
    } else {  // the weights of ITU-R BT.601, which Pillow and OpenCV use
        constexpr int r = find<From>('R'), g = find<From>('G'), b = find<From>('B');
        to[C] = from_shade<T>(shade(0.299) * to_shade(from[r]) + shade(0.587) * to_shade(from[g]) +
                              shade(0.114) * to_shade(from[b]));
    }
    if constexpr (C + 1 < To::count) convert_pixel<To, From, C + 1>(to, from);
}

union Texels {
    WORD word;
    TEXEL channels[GROUP][TextureSide::count];
    __device__ Texels() {}
};
struct alignas(GROUP * sizeof(ELEMENT)) Run { ELEMENT values[GROUP]; };

// Each parameter has 64 bits. The start and the strides are in bytes.
#define PARAMETERS \
    cudaSurfaceObject_t surface, char* array, int64 start, int64 groups, int64 height, \
        int64 layer_stride, int64 row_stride, int64 pixel_stride, int64 channel_stride
#define FIND_PLACE \
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y; \
    if (x >= groups || y >= height) return; \
    array += start + blockIdx.z * layer_stride + y * row_stride + x * GROUP * pixel_stride;

extern "C" __global__ void read_surface(PARAMETERS) {
    FIND_PLACE
    Texels texels;
    SURFACE(read, &texels.word, surface, x * (int)sizeof(WORD), y);
    ELEMENT pixels[GROUP][ArraySide::count];
    for (int i = 0; i < GROUP; ++i)
        convert_pixel<ArraySide, TextureSide>(pixels[i], texels.channels[i]);
    for (int c = 0; c < ArraySide::count; ++c, array += channel_stride) {
        Run run;
        for (int i = 0; i < GROUP; ++i) {
            if (PLANAR) run.values[i] = pixels[i][c];
            else *(ELEMENT*)(array + i * pixel_stride) = pixels[i][c];
        }
        if (PLANAR) *(Run*)array = run;
    }
}

extern "C" __global__ void write_surface(PARAMETERS) {
    FIND_PLACE
    ELEMENT pixels[GROUP][ArraySide::count];
    for (int c = 0; c < ArraySide::count; ++c, array += channel_stride) {
        Run run;
        if (PLANAR) run = *(Run*)array;
        for (int i = 0; i < GROUP; ++i)
            pixels[i][c] = PLANAR ? run.values[i] : *(ELEMENT*)(array + i * pixel_stride);
    }
    Texels texels;
    for (int i = 0; i < GROUP; ++i)
        convert_pixel<TextureSide, ArraySide>(texels.channels[i], pixels[i]);
    SURFACE(write, texels.word, surface, x * (int)sizeof(WORD), y);
}
