// Raises errors through Lua compiled as C++, where each one is an exception that runs destructors on its way.
#include <stdexcept>
#include <string>
#include <vector>

#include "driver.h"
#include "lauxlib.h"
#include "lua.h"
#include "lualib.h"

// libstdc++ counts on these being inlined and does not export them, but nothing is inlined at the ssa stage.
template class std::allocator<char>;

namespace {

const char script[] = R"(
local faults = {
  function(i) return i + {} end,
  function(i) return missing.field[i] end,
  function(i) return i // 0 end,
  function(i) return i < "text" end,
  function(i) return ("x"):rep(i, {}) end,
  function(i) return ("x"):find("[" .. i) end,
  function(i) return assert(load("return " .. i .. " +* 2")) end,
  function(i) table.sort({ 3, i, 2 }, function() error("in sort") end) end,
  function(i) return ("abc"):gsub(".", function(c) error(c .. i, 0) end) end,
  function(i) local _ <close> = setmetatable({}, { __close = function(_, e) error(e .. "!") end }); error(i .. "") end,
  function(i) return coroutine.wrap(function() error("in coroutine " .. i) end)() end,
  function(i) return parse(i % 5 == 0 and "99999999999999" or "x" .. i) end,
}
local function work(n)
  local words = {}
  for i = 1, 40 do words[i] = ("%x"):format(i * n * 2654435761 % 65521) end
  table.sort(words)
  return (table.concat(words, " "):gsub("%d+", tonumber))
end
for i = 1, 3000 do
  local fault = faults[i % #faults + 1]
  local ok, message = pcall(guarded, fault, i)
  assert(not ok)
  mix(message, work(i), parse(tostring(i)))
  mix(select(2, xpcall(guarded, string.upper, guarded, fault, i)))
end
)";

struct Guard {
  std::string name;
  ~Guard() { mix_bytes(name.data(), name.size()); }
};

// Calls its first argument with the rest, under objects that unwinding has to destroy.
int guarded(lua_State *state) {
  Guard outer{"a name too long to be stored in place, " + std::to_string(lua_gettop(state))};
  std::vector<Guard> inner(2, Guard{"inner"});
  lua_call(state, lua_gettop(state) - 1, LUA_MULTRET);
  return lua_gettop(state);
}

// Turns the standard library's exceptions into Lua's.
int parse(lua_State *state) {
  std::string text = luaL_checkstring(state, 1);
  try {
    lua_pushinteger(state, std::stoi(text));
    return 1;
  } catch (const std::out_of_range &) {
    return luaL_error(state, "too large: %s", text.c_str());
  } catch (const std::exception &) {
    return luaL_argerror(state, 1, "not a number");
  }
}

int mix_strings(lua_State *state) {
  for (int i = 1; i <= lua_gettop(state); i++) {
    size_t size;
    const char *text = luaL_checklstring(state, i, &size);
    mix_bytes(text, size);
  }
  return 0;
}

}  // namespace

int main() {
  lua_State *state = luaL_newstate();
  luaL_openlibs(state);
  lua_register(state, "guarded", guarded);
  lua_register(state, "parse", parse);
  lua_register(state, "mix", mix_strings);
  if (luaL_loadbuffer(state, script, sizeof script - 1, "=errors") || lua_pcall(state, 0, 0, 0)) {
    fprintf(stderr, "%s\n", lua_tostring(state, -1));
    return 1;
  }
  lua_close(state);
  return print_checksum();
}
