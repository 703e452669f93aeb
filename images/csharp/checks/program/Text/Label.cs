namespace Text
{
    static class Label
    {
        public static string Of(string line) => $"→ {line} {line.Length}";
    }
}
