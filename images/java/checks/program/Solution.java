package com.example;

import com.example.text.Label;
import java.io.*;
import java.nio.file.*;
import java.time.*;
import java.util.*;
import java.util.stream.*;

class Depth {
    static int of(int n) {
        return n == 0 ? 0 : 1 + of(n - 1);
    }
}

public class Main {
    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "echo" -> {
                for (var lines = new Scanner(System.in); lines.hasNextLine(); ) {
                    System.out.println(Label.of(lines.nextLine()));
                }
            }
            case "devices" -> new FileOutputStream("/dev/stdout")
                    .write(new FileInputStream("/dev/stdin").readAllBytes());
            case "args" -> Arrays.stream(args).skip(1).forEach(System.out::println);
            case "exit" -> {
                System.out.print("0123456789\n".repeat(20000));
                System.exit(3);
            }
            case "raise" -> {
                System.out.println("before");
                throw new IllegalStateException("boom");
            }
            case "hang" -> {
                System.out.println("before");
                Thread.sleep(60000);
            }
            case "hog" -> Stream.generate(() -> new byte[8 << 20]).limit(1000).toList();
            case "deep" -> System.out.println(Depth.of(Integer.parseInt(args[1])));
            default -> {
                Path file = Files.writeString(Files.createTempFile("note", ""), "scratch");
                System.out.printf("%tR %.3f %s%n", Instant.EPOCH.atZone(ZoneId.of("Asia/Kolkata")),
                        Math.sqrt(IntStream.of(1, 1).parallel().sum()), Files.readString(file));
            }
        }
    }
}
