set -e
rm -rf out
mkdir out
cat src/a.txt src/b.txt > out/all.txt
