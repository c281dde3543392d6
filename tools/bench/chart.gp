# SPDX-License-Identifier: GPL-2.0 OR MIT
#
# Draws bench.points: "label|geometric mean|lowest|highest".

set datafile separator "|"
stats "bench.points" using 2 nooutput
set terminal svg size 860, 90 + 24 * STATS_records font "sans,12" background "white" noenhanced
set logscale x 2
set xrange [0.125:32]
set yrange [STATS_records - 0.4:-0.6]
set xtics ("1/8" 0.125, "1/4" 0.25, "1/2" 0.5, "same" 1, "2x" 2, "4x" 4, "8x" 8, "16x" 16, "32x" 32) nomirror
set ytics nomirror scale 0
set grid xtics lc "#cccccc"
set border 1
set xlabel "speed over the peer's: geometric mean, worst and best"
set arrow from 1, graph 0 to 1, graph 1 nohead lc "#555555"
unset key
clamp(x) = x < 0.125 ? 0.125 : x > 32 ? 32 : x
plot "bench.points" using 2:0:(clamp($3)):(clamp($4)):ytic(1) with xerrorbars pt 7 ps 0.7 lc "#1f6fb2", \
     "" using 2:0:(sprintf("%.2f", $2)) with labels offset 0, 0.6 font "sans,10"
