-- The host supplies mix(...), which adds its arguments to the checksum.

local function arithmetic()
  local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
  local bits, real = 1, 0.5
  for i = 1, 30000 do
    bits = (bits << 5 ~ bits >> 3 ~ i) & 0xffffffff | i // 7 % 3
    real = real * 0.999 + math.sqrt(i) / (1 + i % 5) - math.floor(real / 3)
  end
  mix(fib(20), bits, real, 2 ^ 10, -7 // 2, -7 % 2.5, "10" + 5, math.tointeger(8.0), tonumber("z", 36))
end

local function tables()
  local list, set, seed = {}, {}, 7
  for i = 1, 4000 do
    seed = seed * 1103515245 % 2147483647
    list[i], set["k" .. seed % 999], set[seed / 8] = seed, i, i
  end
  table.sort(list, function(a, b) return a % 1000 < b % 1000 end)
  for i = 1, 30 do table.insert(list, i, table.remove(list)) end
  local sum = 0
  for _, value in pairs(set) do sum = sum + value end
  for i, value in ipairs(table.move(list, 1, 500, 3, { 0, 0 })) do sum = sum ~ i * value end
  mix(sum, table.concat(list, ",", 1, 200), select("#", table.unpack(list, 1, 50)))
end

local function strings()
  local lines = {}
  for i = 1, 600 do lines[i] = ("%5d %-8s %.3f %x (%q)"):format(i, ("ab"):rep(i % 4), i / 7, i * 99, "w" .. i) end
  local text = table.concat(lines, "\n")
  for number, word in text:gmatch("(%d+)%s+(%a+)") do mix(number, word:upper():reverse()) end
  mix(text:gsub("%b()", string.len))
  mix(text:find("w599", 1, true), text:match("%f[%w]ab.-(%x+) %("), text:byte(-3, -1))
  mix(string.unpack("<i3dzs2", string.pack("<i3dzs2", -5, 1.25, "zero", "sized")))
  for at, code in utf8.codes(utf8.char(72, 228, 8364, 128512)) do mix(at, code) end
end

local function objects()
  local Pair = {}
  Pair.__index = Pair
  local function new(x, y) return setmetatable({ x = x, y = y }, Pair) end
  function Pair.__add(a, b) return new(a.x + b.x, a.y - b.y) end
  function Pair.__lt(a, b) return a.x < b.x end
  function Pair.__tostring(a) return a.x .. ":" .. a.y end
  function Pair.__close(a) mix(a) end
  function Pair:norm() return math.abs(self.x) + math.abs(self.y) end
  local total, weak = new(0, 0), setmetatable({}, { __mode = "v" })
  for i = 1, 5000 do
    total = total + new(i, total < new(i, 0) and 1 or total:norm() % 9)
    weak[i % 64] = total
  end
  local closing <close> = total
  setmetatable({}, { __gc = function() weak.finalized = true end })
  collectgarbage()
  mix(weak.finalized)
end

local function control()
  local squares = coroutine.wrap(function() for i = 1, math.huge do coroutine.yield(i * i) end end)
  for _ = 1, 1500 do mix(squares()) end
  for i = 1, 100 do mix(pcall(function() return i % 2 == 0 and #i or error("odd") end)) end
  mix(debug.traceback("here"), debug.getinfo(1, "l").currentline)
end

local function compiler()
  for i = 1, 120 do
    local chunk = assert(load(([==[
      local limit <const>, t = %d, { 1.5e3, 0x1p4, 'a\n\u{48}', [[long]], n = { ... } } -- a comment
      local function step(a, ...) if a > limit or not ... then return a - 1 elseif a == 3 then return -a end return 0 end
      local n = 0
      repeat n = n + 1 until n >= 3 and t[n] ~= nil
      for k = 9, 1, -2 do while n < k do n = n * 2; if n & 8 ~= 0 then goto done end end end
      ::done:: return step(n, true) + #t.n, t[3] .. limit]==]):format(i)))
    mix(load(string.dump(chunk, i % 2 == 0))(i, i))
  end
end

for round = 1, 8 do
  collectgarbage(round % 2 == 0 and "generational" or "incremental")
  for _, part in ipairs { arithmetic, tables, strings, objects, control, compiler } do part() end
end
