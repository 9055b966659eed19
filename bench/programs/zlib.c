/* Round-trips sample data through zlib's levels, strategies, wrappers and streaming calls, then damages it. */
#include "zlib.h"

#include "driver.h"

enum { SIZE = 400000, STEP = 3000 };
static unsigned char plain[SIZE], packed[2 * SIZE], unpacked[SIZE];

static uInt at_most(uLong left) { return left < STEP ? (uInt)left : STEP; }

static uLong pack(int level, int window, int strategy, const unsigned char *dictionary) {
  z_stream stream = {.next_in = plain, .next_out = packed};
  REQUIRE(deflateInit2(&stream, level, Z_DEFLATED, window, 8, strategy) == Z_OK);
  if (dictionary) REQUIRE(deflateSetDictionary(&stream, dictionary, STEP) == Z_OK);
  for (int status = Z_OK, step = 1; status != Z_STREAM_END; step++) {
    stream.avail_in = at_most(plain + SIZE - stream.next_in);
    stream.avail_out = STEP;
    status = deflate(&stream, !stream.avail_in ? Z_FINISH : step % 40 ? Z_NO_FLUSH : Z_FULL_FLUSH);
    REQUIRE(status >= Z_OK);
  }
  mix(crc32(0, packed, (uInt)stream.total_out));
  REQUIRE(deflateEnd(&stream) == Z_OK);
  return stream.total_out;
}

static int unpack(uLong size, int window, const unsigned char *dictionary) {
  z_stream stream = {.next_in = packed, .next_out = unpacked};
  memset(unpacked, 0, SIZE);
  int status = inflateInit2(&stream, window);
  while (status == Z_OK) {
    stream.avail_in = at_most(packed + size - stream.next_in);
    stream.avail_out = at_most(SIZE - stream.total_out);
    status = inflate(&stream, Z_NO_FLUSH);
    if (status == Z_NEED_DICT && dictionary) status = inflateSetDictionary(&stream, dictionary, STEP);
  }
  if (status == Z_DATA_ERROR) mix(inflateSync(&stream));
  mix(adler32(1, unpacked, (uInt)stream.total_out));
  inflateEnd(&stream);
  return status;
}

static unsigned no_more_input(void *unused, unsigned char **data) { return 0; }

static int take_output(void *unused, unsigned char *data, unsigned size) {
  mix(crc32(0, data, size));
  return 0;
}

static void unpack_by_callback(uLong size) {
  z_stream stream = {.next_in = packed, .avail_in = (uInt)size};
  REQUIRE(inflateBackInit(&stream, 15, unpacked) == Z_OK);
  REQUIRE(inflateBack(&stream, no_more_input, NULL, take_output, NULL) == Z_STREAM_END);
  inflateBackEnd(&stream);
}

int main(void) {
  static const int settings[][3] = {
      {0, 15, Z_DEFAULT_STRATEGY}, {1, 31, Z_DEFAULT_STRATEGY}, {3, 10, Z_FIXED},        {6, -15, Z_DEFAULT_STRATEGY},
      {9, 15, Z_FILTERED},         {6, 31, Z_RLE},              {6, 15, Z_HUFFMAN_ONLY},
  };
  fill_sample(plain, SIZE);
  for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
    int window = settings[i][1];
    const unsigned char *dictionary = window == 15 ? plain + SIZE / 2 : NULL;
    uLong size = pack(settings[i][0], window, settings[i][2], dictionary);
    REQUIRE(unpack(size, window, dictionary) == Z_STREAM_END && !memcmp(plain, unpacked, SIZE));
    if (window < 0) unpack_by_callback(size);
  }
  for (int trial = 0; trial < 60; trial++) {
    uLongf size = sizeof packed, back = SIZE;
    REQUIRE(compress2(packed, &size, plain + trial * 999, 2000, trial % 10) == Z_OK);
    REQUIRE(uncompress(unpacked, &back, packed, size) == Z_OK && back == 2000);
    packed[trial] ^= 1 << trial % 8;
    mix(unpack(size, 15, NULL));
    mix(crc32_combine(trial, 7, size) ^ adler32_combine(trial, 7, size));
  }
  return print_checksum();
}
