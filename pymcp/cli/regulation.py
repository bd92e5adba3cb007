"""The commands for regulons, activity and modules, each named as it is typed."""

from typing import Any

import pymcp
from pymcp.cli.inspecting import open_network
from pymcp.cli.outputs import (
    check_outputs,
    check_plot,
    check_tables,
    labelled,
    save_plot,
    save_table,
    take,
    twins_among,
)
from pymcp.execution.runner import running
from pymcp.io.files import writing
from pymcp.io.write import choose_format, write_named_matrix
from pymcp.messages import InputError, log
from pymcp.settings.edges import Direction
from pymcp.settings.running import Resources


def regulons(
    network: str,
    output: str | None = None,
    similar: str | None = None,
    plot: str | None = None,
    **options: Any,
) -> None:
    check_tables(output, similar)
    check_plot(plot)
    check_outputs([output, similar, plot], [network, *options.values()])
    direction = take(options, Direction.records())
    table = open_network(network, **direction).regulons(**options)
    save_table(table, output)
    if similar is not None:
        save_table(pymcp.similar_regulons(table), similar)
    if plot is not None:
        save_plot(lambda ax: pymcp.pl.regulons(table, ax=ax), plot)


def activity(
    data: str,
    regulons: str,
    output: str,
    groupby: str | None = None,
    plot: str | None = None,
    **options: Any,
) -> None:
    from pymcp.io.sample_blocks import open_blocks
    from pymcp.preparation.groups import sample_labels
    from pymcp.settings.inputs import Reading

    if (groupby is None) != (plot is None):
        raise InputError("`plot` and `groupby` go together")
    choose_format(output, None)
    choose_format(output, "matrix")
    check_plot(plot)
    check_outputs([output, plot], [data, regulons, groupby, *options.values()])
    if groupby is not None:
        with running(Resources()), open_blocks(data, Reading.of(options)) as blocks:
            groups = sample_labels(groupby, blocks.labels)
        del blocks
    scores = pymcp.activity(data, regulons, **options)
    with writing(output) as draft:
        names = scores.index.to_numpy(object), scores.columns.to_numpy(object)
        write_named_matrix(draft, scores.to_numpy(), *names)
    log.info(f"Wrote {output}")
    if plot is not None:
        save_plot(lambda ax: pymcp.pl.activity(scores, groups, ax=ax), plot)


def regulators(
    data: str, regulons: str, output: str | None = None, plot: str | None = None, **options: Any
) -> None:
    inputs = [data, regulons, *options.values()]
    check_tables(output)
    check_plot(plot)
    check_outputs([output, plot], inputs)
    table = pymcp.rank_regulators(data, regulons, **options)
    save_table(table, output)
    if plot is None:
        return
    groups = list(table["group"].unique())
    twins = twins_among(groups)
    paths = [plot] if len(groups) == 1 else [labelled(plot, group, twins) for group in groups]
    check_outputs([output, *paths], inputs)
    for group, path in zip(groups, paths, strict=True):
        save_plot(lambda ax, group=group: pymcp.pl.ranked_regulators(table, group, ax=ax), path)


def modules(
    network: str,
    data: str,
    output: str | None = None,
    eigengenes: str | None = None,
    hubs: str | None = None,
    traits: list[str] | None = None,
    associations: str | None = None,
    plot: str | None = None,
    **options: Any,
) -> None:
    if (traits is None) != (associations is None and plot is None):
        raise InputError("`traits` goes with `associations` or `plot`, and they with it")
    tables = [output, eigengenes, hubs, associations]
    check_tables(*tables)
    check_plot(plot)
    check_outputs([*tables, plot], [network, data, traits, *options.values()])
    direction = take(options, Direction.records())
    found = pymcp.modules(open_network(network, **direction), data, **options)
    save_table(found.table, output)
    if eigengenes is not None:
        save_table(found.eigengenes.rename_axis("sample").reset_index(), eigengenes)
    if hubs is not None:
        save_table(found.hubs(), hubs)
    if traits is None:
        return
    tested = found.traits(traits)
    if associations is not None:
        save_table(tested, associations)
    if plot is not None:
        save_plot(lambda ax: pymcp.pl.module_traits(tested, ax=ax), plot)
