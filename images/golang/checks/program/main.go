package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"example.com/app/text"
)

func usual() {
	zone, _ := time.LoadLocation("Asia/Kolkata")
	file, _ := os.CreateTemp("", http.MethodGet)
	file.WriteString("scratch")
	word, _ := os.ReadFile(file.Name())
	root := make(chan float64)
	go func() { root <- math.Sqrt(2) }()
	fmt.Printf("%s %.3f %s\n", time.Unix(0, 0).In(zone).Format("15:04"), <-root, word)
}

func main() {
	switch os.Args[1] {
	case "echo":
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			fmt.Println(text.Label(lines.Text()))
		}
	case "devices":
		in, _ := os.Open("/dev/stdin")
		out, _ := os.Create("/dev/stdout")
		io.Copy(out, in)
	case "args":
		fmt.Println(strings.Join(os.Args[2:], "\n"))
	case "exit":
		fmt.Print(strings.Repeat("0123456789\n", 20000))
		os.Exit(3)
	case "raise":
		fmt.Println("before")
		panic("boom")
	case "hang":
		fmt.Println("before")
		time.Sleep(time.Minute)
	case "hog":
		for kept := [][]byte{}; ; {
			kept = append(kept, bytes.Repeat([]byte("x"), 8<<20))
		}
	case "deep":
		n, _ := strconv.Atoi(os.Args[2])
		fmt.Println(depth(n))
	case "usual":
		usual()
	}
}
