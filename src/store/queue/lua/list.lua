-- Looks at one batch of the smallest index that fits the filter. Gives the records that match,
-- and the creation time to go on from, or '' at the end.

local BATCH = 500

local viewer, before, from, limit = text_arg(), text_arg(), text_arg(), number_arg()
local FIELDS = { 'tenant', 'status', 'verdict', 'language', 'dead' }
local wanted = other_args()
local id_prefix = wanted[#FIELDS + 1] or ''

-- Nearly every job has these values, so they have no index.
local UNINDEXED = { status = 'completed', verdict = 'ok' }

local function index_of(field, value)
	if field == 'dead' then
		return 'cee:index:dead'
	elseif value ~= UNINDEXED[field] then
		return 'cee:index:' .. field .. ':' .. value
	end
end

local function smallest_index()
	local best = 'cee:index:all'
	for i, field in ipairs(FIELDS) do
		local index = wanted[i] ~= '' and index_of(field, wanted[i])
		if index and call('ZCARD', index) < call('ZCARD', best) then
			best = index
		end
	end
	return best
end

local function matches(id)
	if id:sub(1, #id_prefix) ~= id_prefix then
		return false
	end
	local values = call('HMGET', 'cee:job:' .. id, unpack(FIELDS))
	for i = 1, #FIELDS do
		if wanted[i] ~= '' and wanted[i] ~= values[i] then
			return false
		end
	end
	-- An index may name a job that has just expired.
	return values[1] ~= false
end

if from == '' and before ~= '' then
	local job = visible_job(before, viewer)
	if not job then
		return nil
	end
	from = job.created
end
local batch = call('ZREVRANGEBYSCORE', smallest_index(), from == '' and '+inf' or '(' .. from,
	'-inf', 'WITHSCORES', 'LIMIT', 0, BATCH)
local records = {}
for i = 1, #batch, 2 do
	if #records == limit then
		break
	elseif matches(batch[i]) then
		records[#records + 1] = record_reply(batch[i], call('GET', 'cee:brief:' .. batch[i]))
	end
end
return { records, #batch == 2 * BATCH and batch[#batch] or '' }
