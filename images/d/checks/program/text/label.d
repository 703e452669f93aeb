module text.label;

import std.conv : text;
import std.utf : count;

string label(string line)
{
    return text("→ ", line, " ", line.count);
}
