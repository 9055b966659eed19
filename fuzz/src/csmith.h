/* What csmith's programs need, without the system headers that would take most of the time to compile. */
typedef __INT8_TYPE__ int8_t;
typedef __INT16_TYPE__ int16_t;
typedef __INT32_TYPE__ int32_t;
typedef __INT64_TYPE__ int64_t;
typedef __UINT8_TYPE__ uint8_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __UINT64_TYPE__ uint64_t;

#define INT8_MAX __INT8_MAX__
#define INT16_MAX __INT16_MAX__
#define INT32_MAX __INT32_MAX__
#define INT64_MAX __INT64_MAX__
#define INT_MAX __INT_MAX__
#define INT8_MIN (-INT8_MAX - 1)
#define INT16_MIN (-INT16_MAX - 1)
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MIN (-INT64_MAX - 1)
#define UINT8_MAX __UINT8_MAX__
#define UINT16_MAX __UINT16_MAX__
#define UINT32_MAX __UINT32_MAX__
#define UINT64_MAX __UINT64_MAX__

int printf(const char *, ...);
char *getenv(const char *);
int setitimer(int, const void *, void *);
float fabsf(float);
double fabs(double);

/* The hooks of csmith's safe_math.h. */
#define STATIC static
#define UNDEFINED(value) (value)
#define LOG_INDEX
#define LOG_EXEC
#define FUNC_NAME(name) (safe_##name)
#define FLT_MAX __FLT_MAX__
#define DBL_MAX __DBL_MAX__
#include <csmith/safe_math.h>

static uint64_t crc32_context;

__attribute__((noinline)) static void transparent_crc(uint64_t value) {
  crc32_context = (crc32_context ^ value ^ value >> 32) * 1099511628211u + 1;
}

#define transparent_crc(value, name, verbose) transparent_crc(value)
#define crc32_gentab()
/* Some programs never end. With BRIEF set, the timer of CPU time (1) stops them after 50 ms. */
#define platform_main_begin() (getenv("BRIEF") && setitimer(1, (long[]){0, 0, 0, 50000}, 0))
#define platform_main_end(sum, verbose) printf("%llx\n", (unsigned long long)(sum))

/* With external globals, clang cannot work out the checksum and leaves code to optimize. */
#define static
