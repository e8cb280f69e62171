-- Fails whenever append.lua or a deletion would, but changes nothing: the key does not exist, and
-- with XX it is not created. SET comes first, since Redis checks its memory only at the first write.

redis.call('SET', KEYS[1], '', 'XX')
redis.call('GET', KEYS[1])
redis.call('TTL', KEYS[1])
return redis.call('DEL', KEYS[1])
