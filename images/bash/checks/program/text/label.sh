#!/bin/bash
label() { echo "→ $1 ${#1}"; }
