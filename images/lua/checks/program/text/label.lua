return function(line)
  return "→ " .. line .. " " .. utf8.len(line)
end
