exports.label = (line) => `→ ${line} ${line.length}`;
