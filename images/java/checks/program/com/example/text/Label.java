package com.example.text;

public class Label {
    public static String of(String line) {
        return "→ " + line + " " + line.length();
    }

    public static void main(String[] args) {
        System.out.println("this is not the entry point");
    }
}
