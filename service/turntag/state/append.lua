-- Appends messages to one conversation, atomically. memory.py does the same in Python.
--
-- KEYS[1]  the conversation. docs/state.md describes its value.
-- ARGV     the time to live and the history length, then five values for each message:
--          commit (1 or 0), expected index (or ''), receipt (or ''), its number of turns,
--          and its last turns, as many as a history holds, end to end.
--
-- Returns {outcome, index, history} for each message. With no ARGV, it returns the next index
-- and the seconds left to live.

local FORMAT = 1
local REMEMBERED_IDS, REPLAYABLE_MESSAGES = 256, 8
local PLACED, REPLAYED, DUPLICATE, MISMATCH = 0, 1, 2, 3
local ID_SIZE, INDEX = 8, '<I6'
local IDS_SIZE = REMEMBERED_IDS * (ID_SIZE + 6)

local format, next_index, messages, ids, recent, turns
local stored = redis.call('GET', KEYS[1])
if stored then
  format, next_index, messages, ids, recent, turns = cmsgpack.unpack(stored)
  if format ~= FORMAT then
    return redis.error_reply('ERR the key does not hold a conversation of format ' .. FORMAT)
  end
else
  next_index, messages, ids, recent, turns = 0, 0, '', {}, {}
end
if #ARGV == 0 then
  return stored and {next_index, redis.call('TTL', KEYS[1])}
end

local history_length = tonumber(ARGV[2])
local messages_before = messages

local function history(index)
  local found = {}
  for place = 1, history_length do
    found[place] = turns[index - history_length + place - 1] or ''
  end
  return found
end

local function place(commit, expected, receipt, count, last_turns)
  local id = receipt ~= '' and string.sub(receipt, 1, ID_SIZE)
  local seen = id and string.find(ids, id, 1, true)
  if seen then
    for _, message in ipairs(recent) do
      if message[3] == receipt then return {REPLAYED, message[2], history(message[2])} end
    end
    return {DUPLICATE, (struct.unpack(INDEX, ids, seen + ID_SIZE)), {}}
  end
  if expected and expected ~= next_index then return {MISMATCH, next_index, {}} end

  local placement = {PLACED, next_index, history(next_index)}
  if not commit then return placement end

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

local placements = {}
for at = 3, #ARGV, 5 do
  placements[#placements + 1] =
    place(ARGV[at] == '1', tonumber(ARGV[at + 1]), ARGV[at + 2], tonumber(ARGV[at + 3]), ARGV[at + 4])
end

if messages > messages_before then
  -- Keep the history of the next message, and of each that can be replayed.
  local kept = {}
  for at = 1, #recent + 1 do
    local index = recent[at] and recent[at][2] or next_index
    for before = index - history_length, index - 1 do kept[before] = turns[before] end
  end
  -- The only write, so a failure leaves the conversation as it was.
  local value = cmsgpack.pack(FORMAT, next_index, messages, ids, recent, kept)
  redis.call('SET', KEYS[1], value, 'EX', ARGV[1])
end
return placements
