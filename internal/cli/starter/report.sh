#!/bin/sh
# Usage: report.sh MODEL LOSS
echo "learned $(cat "$1"), with loss $2"
