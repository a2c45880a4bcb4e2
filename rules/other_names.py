"""The names under which the books know a rule. Each stands for a spec."""

OTHER_NAMES = {
    "adaline": "delta",
    "lms": "delta",
    "widrow-hoff": "delta",
    "backpropagation": "backprop",
    "mlp": "backprop",
    "mcculloch-pitts": "perceptron:epochs=0,tie=high",
    "pnn": "parzen:task=classify",
    "grnn": "parzen:task=regress",
    "hebbian": "hebb",
    "hopfield": "hebb:network=hopfield",
    "bam": "hebb:network=bam",
    "kohonen": "som",
    "winner-take-all": "competitive",
    "lvq2.1": "lvq2:either=true",
    "art": "art1",
    "esn": "reservoir",
}
