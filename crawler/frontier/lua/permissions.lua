-- Which of these commands the user's ACL forbids. None of them is run.
--
-- Arguments:
--   commands: text[]   Each with its arguments, separated by spaces.
-- Results:
--   forbidden: text[]
-- Flags: no-writes

return function(args)
  local forbidden = {}
  for _, command in ipairs(args.commands) do
    local words = {}
    for word in string.gmatch(command, '%S+') do words[#words + 1] = word end
    local is_known, allowed = pcall(redis.acl_check_cmd, unpack(words))
    if is_known and not allowed then forbidden[#forbidden + 1] = command end
  end
  return { forbidden = forbidden }
end
