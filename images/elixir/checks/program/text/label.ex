defmodule Text.Label do
  def of(line), do: "→ #{line} #{String.length(line)}"
end
