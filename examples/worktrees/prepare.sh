#!/bin/sh
# Makes a repository of Colorama in $1/main, with three bugs that its own tests find.
set -e
mkdir "$1/main"
cd "$1/main"
cp -r /usr/lib/python3/dist-packages/colorama .
echo __pycache__ > .gitignore
sed -i 's/RED  *= 31/RED = 32/' colorama/ansi.py
sed -i 's/(value >> 4)/(value >> 3)/' colorama/winterm.py
sed -i 's/return stream_isatty()/return not stream_isatty()/' colorama/ansitowin32.py
git init --quiet
git add .
git -c user.name=Example -c user.email=example@example.com commit --quiet -m "Add Colorama, with three bugs"
