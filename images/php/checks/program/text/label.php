<?php
function label($line) {
    return "→ $line " . mb_strlen($line);
}
