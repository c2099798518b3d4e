#!/bin/sh
# Prints 100 noisy points near the line y = 2x + 1.
LC_ALL=C awk 'BEGIN { for (i = 0; i < 100; i++) print i / 100 "," 2 * i / 100 + 1 + (i * 7 % 11 - 5) / 50 }'
