"""BertSumAbs (Liu and Lapata 2019), a baseline of Yuan et al."""
