"""Slow, obvious versions of every method, written from docs/methods.md."""

import itertools
import math
from fractions import Fraction

import numpy as np
from scipy import stats
from scipy.interpolate import BSpline


def _parts(descending, low, high):
    """Cut an interval of ranks, and give each part's bounds and expected share."""
    middle = (low + high) // 2
    boundaries = low + 1 + np.flatnonzero(np.diff(descending[low:high]))
    if not len(boundaries):
        return [(low, high, Fraction(1))]
    cut = int(boundaries[np.abs(boundaries - middle).argmin()])
    share = Fraction(1, 2) if cut == middle else Fraction(cut - low, high - low)
    return [(low, cut, share), (cut, high, 1 - share)]


def adaptive_mi(x, y):
    total = len(x)
    x_sorted, y_sorted = np.sort(x)[::-1], np.sort(y)[::-1]

    def cell(xs, ys, x_bounds, y_bounds, is_root=False):
        count = len(xs)
        if count > 2:
            parts, chi_square = [], 0
            for *in_x, p in _parts(x_sorted, *x_bounds):
                for *in_y, q in _parts(y_sorted, *y_bounds):
                    inside = (in_x[0] <= xs) & (xs < in_x[1]) & (in_y[0] <= ys) & (ys < in_y[1])
                    parts.append((xs[inside], ys[inside], in_x, in_y))
                    chi_square += (int(inside.sum()) - count * p * q) ** 2 / (count * p * q)
            critical = Fraction("7.815" if len(parts) == 4 else "3.841")
            if len(parts) > 1 and (is_root or chi_square > critical):
                return sum(cell(*part) for part in parts)
        area = (x_bounds[1] - x_bounds[0]) * (y_bounds[1] - y_bounds[0])
        return count / total * math.log2(count * total / area) if count else 0

    ranks = (stats.rankdata(-values, method="min") - 1 for values in (x, y))
    return cell(*ranks, (0, total), (0, total), is_root=True)


def spline_weights(values, bins, order):
    knots = np.clip(np.arange(bins + order) - order + 1, 0, bins - order + 1).astype(float)
    places = (values - values.min()) * (knots[-1] / np.ptp(values))
    return BSpline.design_matrix(np.minimum(places, knots[-1]), knots, order - 1).toarray()


def bspline_mi(x, y, bins=10, order=3):
    if np.ptp(x) == 0 or np.ptp(y) == 0:
        return 0
    a, b = (spline_weights(values, bins, order) for values in (x, y))
    entropies = [stats.entropy(p.ravel(), base=2) for p in (a.sum(0), b.sum(0), a.T @ b)]
    return entropies[0] + entropies[1] - entropies[2]


def gaussian_mi(r):
    return -0.5 * math.log(1 - min(r * r, 0.999999))


def pearson_mi(x, y):
    return gaussian_mi(np.corrcoef(x, y)[0, 1]) if np.ptp(x) and np.ptp(y) else 0


def spearman_mi(x, y):
    return pearson_mi(stats.rankdata(x), stats.rankdata(y))


def all_pairs(estimator, values, sources=None):
    """Apply an estimator to samples × genes."""
    genes = range(values.shape[1])
    return np.array(
        [
            [estimator(values[:, s], values[:, t]) if s != t else 0 for t in genes]
            for s in sources or genes
        ]
    )


def capacity(weights, length, sources=None):
    steps, result = weights[:, sources or slice(None)], weights
    for _ in range(length - 1):
        result = np.array([np.minimum(row[:, None], result).max(axis=0) for row in steps])
    return result


def off_diagonal(shape, sources=None):
    return np.array(sources or range(shape[0]))[:, None] != np.arange(shape[1])


def ensemble(weights, coefficients, sources=None):
    layers = [capacity(weights, length + 1, sources) for length in range(len(coefficients))]
    mixture = sum(a * layer.astype(float) for a, layer in zip(coefficients, layers, strict=True))
    positive = mixture[(mixture > 0) & off_diagonal(weights.shape, sources)]
    return weights / np.where(mixture > 0, mixture, positive.mean() if len(positive) else 1)


def z_scores(scores, sources=None):
    """Give z within rows and within columns."""
    square = sources is None
    values = np.ma.array(scores.astype(float), mask=square & ~off_diagonal(scores.shape))
    for axis in (1, 0):
        spread = values.std(axis, ddof=int(square), keepdims=True)
        z = (values - values.mean(axis, keepdims=True)) / np.ma.masked_less(spread, 1e-12)
        yield z.filled(0) * off_diagonal(scores.shape, sources)


def mrnet(weights, sources=None):
    sources = sources or list(range(len(weights)))
    scores = np.zeros(weights.shape)
    for target in range(weights.shape[1]):
        picked = []
        while True:
            merits = weights[:, target].astype(float)
            if picked:
                merits -= weights[picked][:, sources].mean(axis=0, dtype=float)
            merits[picked] = 0
            if merits.max() <= 0:
                break
            picked.append(merits.argmax())
            scores[picked[-1], target] = merits.max()
    scores[:, sources] = np.maximum(scores[:, sources], scores[:, sources].T)
    return scores


def conditional_mi(values, x, y, given):
    """Correlate what regression on the conditions leaves; None where nothing is left."""
    centred = stats.zscore(values[:, [x, y, *given]])
    if np.linalg.matrix_rank(centred[:, 2:], tol=1e-3) < len(given):
        return None
    left = centred[:, :2] - centred[:, 2:] @ np.linalg.lstsq(centred[:, 2:], centred[:, :2])[0]
    return pearson_mi(*left.T) if left.var(axis=0).min() > 1e-6 else None


def cmi(values, order, threshold, sweep="stable", sources=None):
    genes = range(values.shape[1])
    sources, result = sources or list(genes), all_pairs(pearson_mi, values)
    for size in range(1, order + 1):
        at_start = result.copy()
        graph = result if sweep == "sequential" else at_start
        for x, y in itertools.product(sources, genes):
            if at_start[x, y] < threshold or (y in sources and y <= x):
                continue
            common = [z for z in sources if min(graph[z, x], graph[z, y]) >= threshold]
            tried = [
                conditional_mi(values, x, y, given)
                for given in itertools.combinations(common, size)
            ]
            if usable := [value for value in tried if value is not None]:
                result[x, y] = result[y, x] = max(usable)
    return result[sources]


def consensus(values, sources=None, dense=True):
    """Exact while the components are: with at most 48 genes or samples. None for a tie."""
    n_samples, n_genes = values.shape
    rows = sources or list(range(n_genes))
    pairs = off_diagonal((len(rows), n_genes), sources)
    correlations = np.corrcoef(values.T)
    squares = correlations**2
    if dense:
        bends = [x**2 - np.polyval(np.polyfit(x, x**2, 1), x) for x in values.T]
        curved = np.corrcoef(values.T, bends)[:n_genes, n_genes:] ** 2
        damping = stats.kurtosis(values, fisher=False) ** -0.25
        squares = (squares + curved + curved.T) * np.outer(damping, damping)
    dependence = np.sqrt(squares)[rows] * pairs

    sizes, vectors = np.linalg.eigh(correlations)
    floor, ridge = sizes[-33] if n_genes > 32 else 0, 0.15 * n_genes ** (2 / 3)
    flattened = vectors * sizes / (np.maximum(sizes, floor) + ridge) @ vectors.T
    specific = np.abs(flattened)[rows] * pairs
    likeness = (flattened / np.sqrt(np.outer(*[np.diag(flattened)] * 2)))[rows] * pairs
    one_sided = 1 - (likeness[likeness < 0] ** 4).sum() / (likeness[likeness > 0] ** 4).sum()

    def moderated_clr(scores):
        masked, total = np.ma.array(scores, mask=(sources is None) & ~pairs), 0
        for axis in (0, 1):
            variances = masked.var(axis, ddof=int(sources is None), keepdims=True).data
            spread = np.sqrt(variances + np.median(variances) / 4)
            total = (
                total
                + np.maximum((scores - masked.mean(axis, keepdims=True).data) / spread, 0) ** 2
            )
        return np.sqrt(total) * pairs

    evidence = n_samples * dependence.max(axis=0) ** 2 / (2 * np.log(len(rows) + 1))
    best = np.maximum(dependence.max(axis=1), dependence.max(axis=0)[rows])
    evidence[rows] = n_samples * best**2 / (2 * np.log(n_genes + 1))
    trust = np.interp(evidence, [1, 1.75], [0.7, 1])
    scores = moderated_clr(dependence) + moderated_clr(specific) / 2
    scores += 2 * max(one_sided, 0) * np.maximum(likeness, 0) / np.sqrt(np.mean(likeness**2))
    scores *= np.minimum.outer(trust[rows], trust)
    if sources is None:
        claims = dependence**2 * specific
        second, first = np.sort(claims, axis=0)[-2:]
        if (second > (1 - 3e-4) * first).any():  # A gene's best partner is a tie.
            return None
        hubs = np.log1p(np.bincount(claims.argmax(axis=0), minlength=n_genes))
        scores *= 1 + np.maximum.outer(hubs, hubs) / 2
    elif dense:
        levels = np.log(np.sqrt(np.mean(values[:, rows] ** 2, axis=0)))
        scores *= 1 + np.tanh((levels - np.median(levels)) / (levels.std() + 0.02))[:, None] / 4
    return scores


def projection(conditioning):
    """Give the samples × samples matrix that fits a gene by least squares."""
    design = conditioning.design.toarray()
    return design @ np.linalg.pinv(design, rcond=1e-7)


def conditioned_correlation(x, y, fit):
    a, b = x - fit @ x, y - fit @ y
    if a.std() <= 1e-4 * x.std() or b.std() <= 1e-4 * y.std() or not np.ptp(x) or not np.ptp(y):
        return 0
    return np.corrcoef(a, b)[0, 1]


def _cell(a, b, fit):
    """Give the observed and the expected sum of two bins' weights."""
    observed = a @ b
    return observed, max(a @ fit @ b, min(observed, 0.1 * a.sum() * b.sum() / len(a)))


def conditioned_bspline_mi(x, y, fit, bins=10, order=3):
    if np.ptp(x) == 0 or np.ptp(y) == 0:
        return 0
    x_bins, y_bins = (spline_weights(values, bins, order).T for values in (x, y))
    cells = [_cell(a, b, fit) for a in x_bins for b in y_bins]
    return max(sum(seen * math.log2(seen / due) for seen, due in cells if seen > 1e-12), 0) / len(x)


def conditioned_adaptive_mi(x, y, fit):
    if np.ptp(x) == 0 or np.ptp(y) == 0:
        return 0

    def halves(values, bounds):
        ranks = stats.rankdata(-values, method="min") - 1
        parts = _parts(np.sort(values)[::-1], *bounds)
        return [((low, high), 1.0 * ((low <= ranks) & (ranks < high))) for low, high, _ in parts]

    def information(observed, expected):
        return observed * math.log2(observed / expected) if observed else 0

    def gain(x_bounds, y_bounds, level):
        parts = list(itertools.product(halves(x, x_bounds), halves(y, y_bounds)))
        cells = [_cell(a, b, fit) for (_, a), (_, b) in parts]
        observed, expected = np.sum(cells, axis=0)
        own = sum(information(*cell) for cell in cells)
        if level > 1:
            if observed <= 2:
                return 0
            squares = sum(seen**2 / due for seen, due in cells if seen)
            if squares * expected / observed - observed <= (11.345 if len(parts) == 4 else 6.635):
                return 0
            own -= information(observed, expected)
        return own + sum(gain(a, b, level + 1) for (a, _), (b, _) in parts if level < 4)

    return max(gain((0, len(x)), (0, len(x)), 1), 0) / len(x)


def rank_p_value(x, y, fit, strata):
    a, b, n = stats.rankdata(x), stats.rankdata(y), len(x)
    r = conditioned_correlation(a, b, fit)
    if r == 0:
        return 1
    ties = max(math.sqrt(max(1 - 12 * ranks.var() / n**2, 0)) for ranks in (a, b))
    groups = [strata == each for each in np.unique(strata)]
    for ranks in (a, b):
        for group in groups:
            ranks[group] -= ranks[group].mean()
        ranks /= np.linalg.norm(ranks)
    variance = third = 0
    for group in groups:
        size = group.sum()
        variance += (a[group] ** 2).sum() * (b[group] ** 2).sum() / max(size - 1, 1)
        third += (
            (a[group] ** 3).sum() * (b[group] ** 3).sum() * size / max((size - 1) * (size - 2), 1)
        )
    variance = max(variance * (n - len(groups)) / (n - round(np.trace(fit))), 0.25 / n)
    excess, square = r * third / variance**2, min(r * r, 0.99999) * (1 - ties)
    score = r * r * max(1 / variance - 1.5, 0) * (-math.log1p(-square) / square - 0.15 * r * r)
    if excess > 1e-4:
        score *= 2 * ((1 + excess) * math.log1p(excess) - excess) / excess**2
    return stats.chi2.sf(score, 1)
