export const label = (line: string): string => `→ ${line} ${[...line].length}`;
