"""The weighted method: groups, smoothing, weights and pairs, all judged on leave-one-out evidence."""
