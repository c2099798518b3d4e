echo preparing
mkdir data
echo "$1$SUFFIX" > data/word
echo "letters=${#1}" >> "$ROI_VALUES"
