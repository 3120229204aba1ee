"""The event graph fuser of Yuan et al. (2021), with its ablations and BERT+LSTM."""
