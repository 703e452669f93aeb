function text = labelled(line)
  text = sprintf("→ %s %d", line, max(unicode_idx(line)));
end
