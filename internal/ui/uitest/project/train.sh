#!/bin/sh
# Stands in for training: a loss for each epoch, an accuracy that peaks at the rate 0.1, and a plot.
echo "training at rate $1"
awk -v rate="$1" -v base="$2" 'BEGIN {
  for (epoch = 1; epoch <= 5; epoch++) print "loss=" 1 / (1 + rate * epoch)
  print "accuracy=" base + (rate == 0.1 ? 0.3 : rate / 10)
}' >>"$ROI_VALUES"
cp plot.png loss.png
