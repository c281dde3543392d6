# SPDX-License-Identifier: GPL-2.0 OR MIT
#
# awk -F'|' -f report.awk bars results: print medians, ratios and how each bar stands.
# -v csv=FILE gets the same table, and -v points=FILE what chart.gp draws.
#
# results: setting|result|group|work|side|ns|ops, a line per round, karena first
#          setting|figure|group|what|numerator|denominator
# bars:    setting;group;work;peer;rule;bar;label[;label in the chart], the first four being patterns, and the
#          rule "each" or "mean" for ratios, or "at most" for figures

function median(side, n,    i, j, v, sorted) {
	for (i = 1; i <= n; i++) {
		v = cost[side, i]
		for (j = i; j > 1 && sorted[j - 1] > v; j--)
			sorted[j] = sorted[j - 1]
		sorted[j] = v
	}
	return (sorted[int((n + 1) / 2)] + sorted[int(n / 2) + 1]) / 2
}

function heading(text) {
	if (text != shown)
		printf "\n%s\n", shown = text
}

function print_row(r,    f, n, ours, i, x, low, high) {
	split(rows[r], f, SUBSEP)
	heading(f[1] ": " f[2])
	if (f[4] == "") {
		printf "  %-42s %9.1f\n", f[3], value[r] = figure[rows[r]]
		printf "\"%s\",\"%s\",\"%s\",%.2f,,,,,\n", f[1], f[2], f[3], value[r] >csv
		return
	}
	n = rounds[rows[r]]
	ours = f[1] SUBSEP f[2] SUBSEP f[3] SUBSEP "karena"
	for (i = 1; i <= n; i++) {
		x = cost[rows[r], i] / cost[ours, i]
		if (i == 1 || x < low) low = x
		if (i == 1 || x > high) high = x
	}
	value[r] = median(rows[r], n) / median(ours, n)
	printf "  %-42s %9.2f  %-12s %9.2f  %6.2fx  (%.2f to %.2f)\n", f[3], median(ours, n), f[4],
		median(rows[r], n), value[r], low, high
	printf "\"%s\",\"%s\",\"%s\",%.2f,%s,%.2f,%.3f,%.3f,%.3f\n", f[1], f[2], f[3], median(ours, n),
		f[4], median(rows[r], n), value[r], low, high >csv
}

function print_bar(b,    bar, f, r, n, logs, worst, best, got, met) {
	split(bars[b], bar, ";")
	for (r = 1; r <= nr_rows; r++) {
		split(rows[r], f, SUBSEP)
		if (f[1] !~ bar[1] || f[2] !~ bar[2] || f[3] !~ bar[3] || f[4] !~ bar[4] ||
		    (f[4] == "") != (bar[5] == "at most"))
			continue
		if (!n++ || (bar[5] == "at most" ? value[r] > worst : value[r] < worst))
			worst = value[r]
		if (value[r] > best)
			best = value[r]
		if (bar[5] != "at most")
			logs += log(value[r])
	}
	if (!n)
		return
	got = bar[5] == "mean" ? exp(logs / n) : worst
	met = bar[5] == "at most" ? got <= bar[6] : got >= bar[6]
	heading("bars")
	printf "  %-6s %9.2f  %-7s %-6s %s\n", met ? "met" : "MISSED", got, bar[5], bar[6], bar[7]
	if (bar[8] != "")
		printf "%s|%f|%f|%f\n", bar[8], exp(logs / n), worst, best >points
}

NR == FNR { if (!/^(#|$)/) bars[++nr_bars] = $0; next }

$2 == "figure" { figure[rows[++nr_rows] = $1 SUBSEP $3 SUBSEP $4 SUBSEP] = $5 / $6 }

$2 == "result" {
	side = $1 SUBSEP $3 SUBSEP $4 SUBSEP $5
	if (!(side in rounds) && $5 != "karena")
		rows[++nr_rows] = side
	cost[side, ++rounds[side]] = $6 / $7
}

END {
	printf "" >points
	print "setting,group,work,karena,peer,peer's cost,ratio,lowest,highest" >csv
	print "Per operation: karena's median, the peer's, their ratio, and its range over the rounds."
	for (r = 1; r <= nr_rows; r++)
		print_row(r)
	for (b = 1; b <= nr_bars; b++)
		print_bar(b)
}
