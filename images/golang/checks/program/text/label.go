package text

import "fmt"

func Label(line string) string {
	return fmt.Sprintf("→ %s %d", line, len([]rune(line)))
}
