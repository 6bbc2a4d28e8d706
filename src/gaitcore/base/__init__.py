"""What every other part uses: errors, limits, progress, threads and workers."""
