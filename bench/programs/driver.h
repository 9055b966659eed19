/* What the C and C++ drivers share: a running checksum and repeatable sample data. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Unlike assert, this stays in whatever NDEBUG says. */
#define REQUIRE(condition)                                \
  do {                                                    \
    if (!(condition)) {                                   \
      fprintf(stderr, "line %d failed\n", (int)__LINE__); \
      exit(1);                                            \
    }                                                     \
  } while (0)

static uint64_t checksum = 0xcbf29ce484222325u;

static inline void mix(uint64_t value) {
  checksum = (checksum ^ value) * 0x100000001b3u;
  checksum ^= checksum >> 29;
}

static inline void mix_bytes(const void *data, size_t size) {
  for (size_t i = 0; i < size; i++) mix(((const unsigned char *)data)[i]);
  mix(size);
}

static inline int print_checksum(void) { return printf("%016" PRIx64 "\n", checksum) < 0; }

static inline uint32_t next_random(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(state >> 33);
}

/* Words, runs, noise and far repeats, so that a compressor takes all its paths. */
static inline void fill_sample(unsigned char *data, size_t size) {
  static const char *const words[] = {"edge ",  "block ", "value ", "of ",     "the ",  "phi ",  "loop ", "header ",
                                      "takes ", "a ",     "cost, ", "rule.\n", "when ", "each ", "path ", "joins "};
  for (size_t at = 0; at < size;) {
    uint32_t kind = next_random() % 64;
    const char *word = words[next_random() % 16];
    size_t length = kind < 5 ? 3 + next_random() % 90 : strlen(word);
    size_t from = at ? next_random() % at : 0;
    for (size_t i = 0; i < length && at < size; i++, at++) {
      if (kind == 0) data[at] = (unsigned char)length;
      else if (kind < 3 || (kind < 5 && from + i >= at)) data[at] = (unsigned char)next_random();
      else if (kind < 5) data[at] = data[from + i];
      else data[at] = (unsigned char)word[i];
    }
  }
}
