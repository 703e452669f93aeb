// What a compiler that was started before its job compiles meanwhile.
import java.util.*;

public class Rehearsal {
    public static void main(String[] args) {
        List<Integer> numbers = new ArrayList<>();
        for (Scanner in = new Scanner(System.in); in.hasNextInt(); ) {
            numbers.add(in.nextInt());
        }
        System.out.println("count " + numbers.size());
    }
}
