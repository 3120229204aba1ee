"""The event graph model's settings."""

from transformers import BertConfig


class EventGraphConfig(BertConfig):
    """BERT's settings, and these. With neither attention the model reads no graph, and is BERT+LSTM.

    Attributes:
        graph_attention, flow_attention, kl_loss: Turning one off gives that ablation of Table 3. The KL loss needs
            both attentions.
        decoder_size: The width of the LSTM.
        attention_size: The width in which a query meets its keys.
        context_dropout: On the three contexts, before they predict a piece.
        node_position: The position that every node takes, since nodes have no order.
    """

    model_type = "spacy-fusion-event-graph"

    graph_attention: bool = True
    flow_attention: bool = True
    kl_loss: bool = True
    decoder_size: int = 768
    attention_size: int = 256
    coverage_weight: float = 1.0
    context_dropout: float = 0.1
    node_position: int = 200

    @property
    def has_nodes(self) -> bool:
        return self.graph_attention or self.flow_attention
