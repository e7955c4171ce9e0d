/* A solver for `pathsum judge`, with the bug that its argument names. It reads one JSON grid. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SIDE = 64 };

static long long cells[MAX_SIDE][MAX_SIDE], sums[MAX_SIDE][MAX_SIDE];
static int rows, cols;

static void read_grid(void) {
    while (scanf("%*[][,]%lld", &cells[rows][0]) == 1) {
        for (cols = 1; scanf(",%lld", &cells[rows][cols]) == 1; cols++) {
        }
        rows++;
    }
}

static long long greedy(void) {
    long long sum = cells[0][0];
    for (int row = 0, col = 0; row < rows - 1 || col < cols - 1; sum += cells[row][col]) {
        if (row == rows - 1 || (col < cols - 1 && cells[row][col + 1] <= cells[row + 1][col])) {
            col++;
        } else {
            row++;
        }
    }
    return sum;
}

static long long best(long long outside, int wraps) {
    for (int row = 0; row < rows; row++) {
        for (int col = 0; col < cols; col++) {
            long long above = row > 0 ? sums[row - 1][col] : outside;
            long long left = col > 0 ? sums[row][col - 1] : outside;
            long long sum = cells[row][col] + (row + col == 0 ? 0 : above < left ? above : left);
            sums[row][col] = wraps ? (int32_t)(uint32_t)sum : sum;
        }
    }
    return sums[rows - 1][cols - 1];
}

int main(int count, char **arguments) {
    const char *bug = count > 1 ? arguments[1] : "";
    read_grid();
    if (strcmp(bug, "swapped") == 0) {
        int former_rows = rows;
        rows = cols;
        cols = former_rows;
    }
    long long cost = best(strcmp(bug, "sentinel") == 0 ? 5000 : INT64_MAX, strcmp(bug, "overflow") == 0);
    if (strcmp(bug, "greedy") == 0) {
        cost = greedy();
    }
    if ((strcmp(bug, "one-row") == 0 && rows == 1) || (strcmp(bug, "one-column") == 0 && cols == 1)) {
        cost = cells[0][0];
    }
    printf("%lld\n", cost);
    return 0;
}
