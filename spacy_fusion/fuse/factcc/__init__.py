"""FactCC (Kryściński et al. 2020), and the faithful beam search that Yuan et al. (2021) build on it."""
