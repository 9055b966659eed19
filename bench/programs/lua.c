/* Runs a Lua script that uses the compiler, the collector and the standard libraries. */
#include "lua.h"

#include "driver.h"
#include "lauxlib.h"
#include "lualib.h"

static const char script[] = {
#embed "workload.lua"
    , 0};

static int mix_values(lua_State *state) {
  for (int i = 1, count = lua_gettop(state); i <= count; i++) {
    size_t size;
    const char *text = luaL_tolstring(state, i, &size);
    mix_bytes(text, size);
    lua_pop(state, 1);
  }
  return 0;
}

int main(void) {
  lua_State *state = luaL_newstate();
  luaL_openlibs(state);
  lua_register(state, "mix", mix_values);
  if (luaL_loadbuffer(state, script, sizeof script - 1, "=workload") || lua_pcall(state, 0, 0, 0)) {
    fprintf(stderr, "%s\n", lua_tostring(state, -1));
    return 1;
  }
  lua_close(state);
  return print_checksum();
}
