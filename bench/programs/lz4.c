/* Round-trips sample data through LZ4's block, streaming, high-compression and frame calls, then damages it. */
#include "lz4.h"

#include "driver.h"
#include "lz4frame.h"
#include "lz4hc.h"
#include "xxhash.h"

enum { SIZE = 1 << 19, ROOM = 2 * SIZE, STEP = 1 << 13 };
static char plain[SIZE], packed[ROOM], unpacked[SIZE];

static void check_unpacked(int size) {
  REQUIRE(size > 0 && !memcmp(plain, unpacked, size));
  memset(unpacked, 0, size);
}

static void check_block(int size, int original) {
  mix(XXH64(packed, size, 0));
  REQUIRE(LZ4_decompress_safe(packed, unpacked, size, SIZE) == original);
  check_unpacked(original);
  check_unpacked(LZ4_decompress_safe_partial(packed, unpacked, size, original / 3, SIZE));
}

static void blocks(void) {
  for (int speed = 1; speed <= 16; speed++) {
    int size = speed % 4 ? SIZE : 60000;
    check_block(LZ4_compress_fast(plain, packed, size, ROOM, speed), size);
    int filled = LZ4_compress_destSize(plain, packed, &size, 5000 * speed);
    check_block(filled, size);
  }
  for (int level = 2; level <= 12; level += 2) {
    int size = level < 10 ? SIZE : SIZE / 4;
    check_block(LZ4_compress_HC(plain, packed, size, ROOM, level), size);
  }
}

static void stream(int high) {
  LZ4_stream_t *fast = LZ4_createStream();
  LZ4_streamHC_t *slow = LZ4_createStreamHC();
  LZ4_streamDecode_t *decoder = LZ4_createStreamDecode();
  const char *dictionary = plain + SIZE - STEP;
  LZ4_resetStreamHC_fast(slow, 4);
  mix(LZ4_loadDict(fast, dictionary, STEP) + LZ4_loadDictHC(slow, dictionary, STEP));
  LZ4_setStreamDecode(decoder, dictionary, STEP);
  for (int at = 0; at < SIZE / 2; at += STEP) {
    int size = high ? LZ4_compress_HC_continue(slow, plain + at, packed, STEP, ROOM)
                    : LZ4_compress_fast_continue(fast, plain + at, packed, STEP, ROOM, 1);
    mix(XXH32(packed, size, 0));
    REQUIRE(LZ4_decompress_safe_continue(decoder, packed, unpacked + at, size, STEP) == STEP);
  }
  check_unpacked(SIZE / 2);
  LZ4_freeStream(fast);
  LZ4_freeStreamHC(slow);
  LZ4_freeStreamDecode(decoder);
}

static void frame(int variant) {
  LZ4F_preferences_t preferences = {
      .frameInfo = {.blockMode = variant & 1, .contentChecksumFlag = 1, .blockChecksumFlag = variant >> 1 & 1},
      .compressionLevel = variant & 4 ? 3 : 0,
  };
  size_t size = LZ4F_compressFrame(packed, ROOM, plain, SIZE, &preferences), read = 0, written = 0;
  REQUIRE(!LZ4F_isError(size));
  mix(XXH64(packed, size, 0));
  LZ4F_dctx *decoder;
  REQUIRE(!LZ4F_isError(LZ4F_createDecompressionContext(&decoder, LZ4F_VERSION)));
  while (read < size) {
    size_t in = size - read < STEP ? size - read : STEP, out = SIZE - written;
    REQUIRE(!LZ4F_isError(LZ4F_decompress(decoder, unpacked + written, &out, packed + read, &in, NULL)));
    read += in;
    written += out;
  }
  REQUIRE(written == SIZE);
  check_unpacked(SIZE);
  LZ4F_freeDecompressionContext(decoder);
}

int main(void) {
  fill_sample((unsigned char *)plain, SIZE);
  blocks();
  stream(0);
  stream(1);
  for (int variant = 0; variant < 8; variant++) frame(variant);
  for (int trial = 0; trial < 300; trial++) {
    int size = LZ4_compress_default(plain + trial * 99, packed, 3000, ROOM);
    packed[next_random() % size] ^= 0x55;
    mix(LZ4_decompress_safe(packed, unpacked, size, 3000));
  }
  return print_checksum();
}
