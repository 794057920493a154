"""The D-step with every matrix written out, for settings that no oracle covers."""

import numpy as np
from scipy.linalg import block_diag, expm

import zoo_dem


def dense_filter(hierarchy, data, prior_mean):
    """States and causes of order 0. Vectors list one order after another."""
    scheme, levels = hierarchy.scheme, hierarchy.levels
    p, q = scheme.state_order + 1, scheme.cause_order + 1
    xs, vs = (
        np.cumsum([0, *(np.size(getattr(one, n)) for one in levels)]) for n in ("states", "inputs")
    )
    ny, nx, nv, nu = data.shape[1], xs[-1], vs[-1], vs[-1] - vs[-2]
    zs, m = np.r_[0, ny + vs[:-1]], p * nx + q * nv

    def shift(orders, size):
        return np.kron(np.eye(orders, k=1), np.eye(size))

    smooth = hidden_smooth = zoo_dem.temporal_precision(p, scheme.smoothness)
    if scheme.last_row == "consistent":
        hidden_smooth = np.pad(zoo_dem.temporal_precision(p - 1, scheme.smoothness), (0, 1))
    causal = np.repeat([*(level.causal for level in levels), hierarchy.prior], [*np.diff(zs), nu])
    hidden = np.repeat([level.hidden for level in levels], np.diff(xs))
    precision = block_diag(
        np.kron(smooth, np.diag(np.exp(causal))), np.kron(hidden_smooth, np.diag(np.exp(hidden)))
    )
    motion = block_diag(shift(p, nx), shift(q, nv), shift(p, ny), shift(q, nu))
    mean, history = np.zeros(m), []
    mean[:nx] = np.concatenate([level.states for level in levels])
    mean[p * nx : p * nx + nv] = np.concatenate([level.inputs for level in levels])

    for y, u in zip(zoo_dem.embed(data, p), zoo_dem.embed(prior_mean, q), strict=True):
        x, v = mean[:nx], mean[p * nx : p * nx + nv]
        history.append(np.r_[x, v])
        g, f, gs, fs = (
            np.zeros(ny + nv),
            np.zeros(nx),
            np.zeros((ny + nv, nx + nv)),
            np.zeros((nx, nx + nv)),
        )
        for i, level in enumerate(levels):
            own, driving, out = (np.arange(*ends[i : i + 2]) for ends in (xs, vs, zs))
            (values,), (jacobian,) = level.equations(
                x[None, own], v[None, driving], np.zeros((1, 0))
            )
            g[out], f[own] = np.split(values, [len(out)])
            columns = np.r_[own, nx + driving]
            gs[np.ix_(out, columns)], fs[np.ix_(own, columns)] = np.split(jacobian, [len(out)])
        every, few = np.eye(p), np.eye(p, q)
        slopes = np.block(
            [
                [
                    -np.kron(every, gs[:, :nx]),
                    np.kron(few, np.eye(ny + nv, nv, -ny) - gs[:, nx:]),
                    np.kron(every, np.eye(ny + nv, ny)),
                    -np.kron(few, np.eye(ny + nv, nu, nu - ny - nv)),
                ],
                [
                    shift(p, nx) - np.kron(every, fs[:, :nx]),
                    -np.kron(few, fs[:, nx:]),
                    np.zeros((p * nx, p * ny + q * nu)),
                ],
            ]
        )
        whole = np.r_[mean, y.ravel(), u.ravel()]
        errors = slopes @ whole
        errors[: ny + nv] += gs @ history[-1] - g
        errors[p * (ny + nv) :][:nx] += fs @ history[-1] - f
        errors[len(errors) - nx :] = 0
        flow = np.zeros((len(whole) + 1, len(whole) + 1))
        flow[:-1] = np.c_[motion, motion @ whole]
        flow[:m] -= slopes[:, :m].T @ precision @ np.c_[slopes, errors]
        mean = mean + expm(flow)[:m, -1]
    return np.split(np.array(history), [nx], axis=1)
