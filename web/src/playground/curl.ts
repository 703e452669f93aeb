// A request as a shell command.
import { quote } from "../shared/words";

/** The key is named, never included. The body goes by stdin, since an argument's size is capped. */
export function curlCommand(url: string, request: object, needsKey: boolean): string {
  return [
    `curl -sS ${quote(url)} \\`,
    ...(needsKey ? ['  -H "X-API-Key: $CEE_API_KEY" \\'] : []),
    "  -H 'Content-Type: application/json' --data-binary @- <<'JSON'",
    JSON.stringify(request, null, 2),
    "JSON\n",
  ].join("\n");
}
