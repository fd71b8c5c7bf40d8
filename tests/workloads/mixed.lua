-- usage: lua mixed.lua SEED ROUNDS
-- Works the interpreter, tables, strings, the collector and the compiler, and prints a checksum.
local seed, rounds = tonumber(arg[1]), tonumber(arg[2])

local function random(limit)
  seed = (seed * 1103515245 + 12345) % 2147483648
  return seed // 256 % limit + 1
end

local function grow(depth)
  if depth <= 0 then return { value = random(100) } end
  return { left = grow(depth - 1), right = grow(depth - random(2)) }
end

local function weigh(tree)
  return tree.value or weigh(tree.left) + weigh(tree.right)
end

local function trees()
  return weigh(grow(16))
end

local function sorting()
  local list = {}
  for i = 1, 5000 do list[i] = random(100000) end
  table.sort(list, function(a, b) return a > b end)
  return list[100]
end

local function words()
  local parts, counts, most = {}, {}, 0
  for i = 1, 6000 do
    parts[i] = string.format("%s%d", string.char(96 + random(26)):rep(random(4)), random(30))
  end
  local text = table.concat(parts, " "):gsub("(%a)(%d)", "%1_%2")
  for word in text:gmatch("[%w_]+") do counts[word] = (counts[word] or 0) + 1 end
  for _, count in pairs(counts) do most = math.max(most, count) end
  return most + #text:upper()
end

local Point = {}
Point.__index = Point
Point.__add = function(a, b) return setmetatable({ x = a.x + b.x, y = a.y + b.y }, Point) end
function Point:length() return math.sqrt(self.x * self.x + self.y * self.y) end

local function objects()
  local at, sum = setmetatable({ x = 0.0, y = 0.0 }, Point), 0.0
  for _ = 1, 12000 do
    at = at + { x = random(9) - 5.0, y = random(9) - 5.0 }
    sum = sum + at:length()
  end
  return math.floor(sum)
end

local function sieve()
  local is_composite, primes = {}, 0
  for n = 2, 50000 + random(1000) do
    if not is_composite[n] then
      primes = primes + 1
      for multiple = n * n, 51000, n do is_composite[multiple] = true end
    end
  end
  return primes
end

local function compiling()
  local sum = 0
  for _ = 1, 500 do
    local source = "local a, t = %d, {} for i = 1, 3 do t[i] = a * i + %d end return t[2]"
    sum = sum + load(source:format(random(1000), random(1000)))()
  end
  return sum
end

local checksum = 0
for _ = 1, rounds do
  for _, work in ipairs({ trees, sorting, words, objects, sieve, compiling }) do
    checksum = (checksum * 31 + work()) % 1000000007
  end
end
print(checksum)
