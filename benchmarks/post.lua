-- Makes wrk send prepared requests in turn, and report as one line of JSON.
-- Arguments: a file of HTTP requests, each ended by a zero byte; and a marker that, wherever a
-- request has it, is replaced by a number of the same length that is never sent again.

local requests, sent, marker = {}, 0, nil
local started = os.time()
refused = 0 -- Global, so that done() can read it from the thread.

function init(arguments)
  for text in io.open(arguments[1], 'rb'):read('*a'):gmatch('%Z+') do
    requests[#requests + 1] = text
  end
  marker = requests[1]:find(arguments[2], 1, true) and arguments[2]
end

function request()
  sent = sent + 1
  local text = requests[(sent - 1) % #requests + 1]
  if not marker then return text end
  return (text:gsub(marker, string.format('%d%0' .. #marker - 10 .. 'd', started, sent)))
end

function response(status)
  if status ~= 200 then refused = refused + 1 end
end

local worker
function setup(thread) worker = thread end

function done(summary, latency)
  local errors, not_200 = summary.errors, worker:get('refused')
  print(string.format(
    '{"rate": %f, "seconds": %f, "p50_us": %d, "p99_us": %d, "failures": %d}',
    (summary.requests - not_200) / summary.duration * 1e6,
    summary.duration / 1e6,
    latency:percentile(50),
    latency:percentile(99),
    not_200 + errors.connect + errors.read + errors.write + errors.timeout
  ))
end
