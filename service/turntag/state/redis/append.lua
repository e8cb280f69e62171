-- Appends messages to conversations, each atomically. memory.py does the same in Python.
--
-- KEYS  the conversations. docs/state.md describes their values.
-- ARGV  one string, since each argument costs the client more than the script spends on it. It is
--       packed as HEADER. Then comes, for each key, a COUNT and that many of MESSAGE.
--
-- Returns for each key an error, or {outcome, index, history} for each of its messages. For a key
-- with no messages it returns the next index and the seconds left to live.

local FORMAT = 1
local REMEMBERED_IDS, REPLAYABLE_MESSAGES = 256, 8
local PLACED, REPLAYED, DUPLICATE, MISMATCH = 0, 1, 2, 3
local ID_SIZE, INDEX = 8, '<I6'
local IDS_SIZE = REMEMBERED_IDS * (ID_SIZE + 6)

-- The time to live, and the history length.
local HEADER = '<I4I4'
local COUNT = '<I4'
-- Commit (1 or 0), the expected index (or -1), its number of turns, its receipt (or ''), and its
-- last turns, as many as a history holds, end to end. `c0` is a string that follows its length.
local MESSAGE = '<BdI4Bc0I4c0'

local packed = ARGV[1]
local ttl, history_length, at = struct.unpack(HEADER, packed)
local next_index, messages, ids, recent, turns -- The conversation at hand.

local function load(key)
  local stored = redis.call('GET', key)
  local format = FORMAT
  if stored then
    -- If the value cannot be unpacked, `format` gets the error's message.
    format, next_index, messages, ids, recent, turns = select(2, pcall(cmsgpack.unpack, stored))
  else
    next_index, messages, ids, recent, turns = 0, 0, '', {}, {}
  end
  if format ~= FORMAT then error('ERR the key holds no conversation of format ' .. FORMAT, 0) end
end

local function history(index)
  local found = {}
  for place = 1, history_length do
    found[place] = turns[index - history_length + place - 1] or ''
  end
  return found
end

local function place(commit, expected, count, receipt, last_turns)
  local id = receipt ~= '' and string.sub(receipt, 1, ID_SIZE)
  local seen = id and string.find(ids, id, 1, true)
  if seen then
    for _, message in ipairs(recent) do
      if message[3] == receipt then return {REPLAYED, message[2], history(message[2])} end
    end
    return {DUPLICATE, (struct.unpack(INDEX, ids, seen + ID_SIZE)), {}}
  end
  if expected ~= -1 and expected ~= next_index then return {MISMATCH, next_index, {}} end

  local placement = {PLACED, next_index, history(next_index)}
  if commit == 0 then return placement end

  messages = messages + 1
  if id then
    ids = string.sub(ids, ID_SIZE + 6 - IDS_SIZE) .. id .. struct.pack(INDEX, next_index)
    recent[#recent + 1] = {messages, next_index, receipt}
  end
  if recent[1] and recent[1][1] <= messages - REPLAYABLE_MESSAGES then table.remove(recent, 1) end
  next_index = next_index + count
  local sent = math.min(count, history_length)
  local size = #last_turns / sent
  for turn = 0, sent - 1 do
    turns[next_index - sent + turn] = string.sub(last_turns, turn * size + 1, (turn + 1) * size)
  end
  return placement
end

-- The only change, so a failure leaves the conversation as it was.
local function save(key)
  local kept = {} -- The history of each message that can be replayed, and of the next.
  for number = 1, #recent + 1 do
    local index = recent[number] and recent[number][2] or next_index
    for before = index - history_length, index - 1 do kept[before] = turns[before] end
  end
  redis.call('SET', key, cmsgpack.pack(FORMAT, next_index, messages, ids, recent, kept), 'EX', ttl)
end

local function append(key, arrivals)
  load(key)
  if #arrivals == 0 then return messages > 0 and {next_index, redis.call('TTL', key)} end
  local placements, messages_before, has_replayed = {}, messages, false
  for number, message in ipairs(arrivals) do
    placements[number] = place(unpack(message))
    has_replayed = has_replayed or placements[number][1] == REPLAYED
  end
  if messages > messages_before then
    save(key)
  elseif has_replayed then
    -- The same value again, since WAIT covers only what its own connection wrote. It may fail.
    redis.pcall('SET', key, redis.call('GET', key), 'KEEPTTL')
  end
  return placements
end

-- The next key's messages. Each struct.unpack ends with the position after what it read.
local function read_messages()
  local arrivals, count = {}, nil
  count, at = struct.unpack(COUNT, packed, at)
  for number = 1, count do
    arrivals[number] = {struct.unpack(MESSAGE, packed, at)}
    at = table.remove(arrivals[number])
  end
  return arrivals
end

local replies = {}
for number, key in ipairs(KEYS) do
  local worked, reply = pcall(append, key, read_messages()) -- One key fails alone.
  replies[number] = reply
  if not worked and type(reply) == 'string' then replies[number] = {err = reply} end
end
return replies
