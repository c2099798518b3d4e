#!/bin/sh
# Usage: train.sh DATA MODEL RATE EPOCHS
# Fits a line by gradient descent. Each name=value line in $ROI_VALUES is a value of this step.
LC_ALL=C awk -F, -v model="$2" -v rate="$3" -v epochs="$4" '
  { x[NR] = $1; y[NR] = $2 }
  END {
    for (epoch = 1; epoch <= epochs; epoch++) {
      loss = dw = db = 0
      for (i = 1; i <= NR; i++) {
        error = w * x[i] + b - y[i]
        loss += error * error; dw += error * x[i]; db += error
      }
      w -= rate * 2 * dw / NR; b -= rate * 2 * db / NR
      printf "loss=%.4f\n", loss / NR
    }
    printf "y = %.2fx + %.2f\n", w, b > model
  }' "$1" >>"$ROI_VALUES"
