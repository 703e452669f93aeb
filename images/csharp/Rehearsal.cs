// What a compiler that was started before its job compiles meanwhile.
class Rehearsal
{
    static void Main()
    {
        var numbers = new List<int>();
        for (string line; (line = Console.ReadLine()) != null;)
        {
            numbers.Add(int.Parse(line));
        }
        Console.WriteLine($"count {numbers.Count * 2}");
    }
}
