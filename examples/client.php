#!/usr/bin/env php
<?php
// Runs a program and waits for its result, as a page's handler would. Needs the curl extension.

function call(string $path, ?array $body = null): array
{
    $curl = curl_init(rtrim(getenv('CEE_URL') ?: 'http://127.0.0.1:8080', '/') . $path);
    curl_setopt_array($curl, [
        CURLOPT_RETURNTRANSFER => true,
        CURLOPT_TIMEOUT => 90,
        CURLOPT_HTTPHEADER => [
            'Content-Type: application/json',
            'X-API-Key: ' . getenv('CEE_API_KEY'),
        ],
    ]);
    if ($body !== null) {
        curl_setopt($curl, CURLOPT_POSTFIELDS, json_encode($body, JSON_THROW_ON_ERROR));
    }
    $text = curl_exec($curl) ?: throw new RuntimeException(curl_error($curl));
    $answer = json_decode($text, true, flags: JSON_THROW_ON_ERROR);
    if (curl_getinfo($curl, CURLINFO_RESPONSE_CODE) >= 400) {
        throw new RuntimeException($answer['error']);
    }
    return $answer;
}

function run(array $job): array
{
    $answer = call('/submit?wait=true', $job);
    // When the wait runs out first, the answer holds only the job's id.
    while (!isset($answer['verdict'])) {
        sleep(1);
        $answer = call("/jobs/{$answer['id']}")['result'] ?? $answer;
    }
    return $answer;
}

try {
    $result = run([
        'language' => 'python',
        'code' => 'print(f"Hello, {input()}!")',
        'stdin' => "PHP\n",
    ]);
} catch (RuntimeException $error) {
    fwrite(STDERR, $error->getMessage() . "\n");
    exit(1);
}
echo $result['stdout'], "{$result['verdict']}, exit code {$result['exit_code']}\n";
