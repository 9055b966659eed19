//! Builds the edges and exits that a rule's result describes.

use smallvec::smallvec;

use super::{Edges, NewEdge, NewExit, Reroute, Root};
use crate::collections::HashMap;
use crate::ir::{Args, Block, Edge, Opcode, Value};
use crate::place::{Marks, Scene};
use crate::rewrite::{Form, Kind, Match, Rule, Sort, Term};

/// Builds the result of a rule about an edge, or else about the terminator of `block`.
pub(super) fn reroute(matched: &mut Match<Scene>, rule: &Rule, block: Block, edge: Option<Edge>) -> Option<Reroute> {
    let rhs = &rule.rhs;
    if rhs.form() == Some(Form::Pool) {
        let parts = matched.build_all(&rhs.args)?;
        matched.world.enlist(rule.id, Value::from_u32(parts[0]), Value::from_u32(parts[1]));
        return None;
    }
    if rhs.form() == Some(Form::Through) {
        let (mut path, mut rest) = (super::split::Path::new(), rhs);
        while let Some([edge, onward]) = rest.parts_of(Form::Through) {
            path.push(old_edge(matched, edge)?);
            rest = onward;
        }
        path.push(old_edge(matched, rest)?);
        (edge == Some(path[0])).then(|| matched.world.enlist_path(rule.id, path));
        return None;
    }
    if rhs.form() == Some(Form::PoolAny) {
        let exit = matched.build(&rhs.args[0])?;
        matched.world.enlist_tails(rule.id, Value::from_u32(exit));
        return None;
    }
    let outer = matched.world.place;
    matched.world.place.host = Some(block);
    let root = match edge {
        Some(old) => {
            build_edge(matched, rhs).filter(|&new| matched.world.may_redirect(old, new)).map(|new| Root::Edge(old, new))
        }
        None => splice(matched, rhs, block).or_else(|| {
            let exit = build_exit(matched, rhs).filter(|exit| matched.world.is_news(block, exit))?;
            // One edge of the CFG may have gone into several.
            let scene = &mut *matched.world;
            scene.set_flows(&exit.edges, scene.total_flow(&exit.edges).min(scene.draft.runs[block]));
            Some(Root::Exit(block, exit))
        }),
    };
    let scene = &mut *matched.world;
    scene.place = outer;
    let builder = &mut scene.builder;
    builder.frames.clear();
    builder.effects.clear();
    builder.state = None;
    let (blocks, passages) = (std::mem::take(&mut builder.blocks), std::mem::take(&mut builder.passages));
    Some(Reroute { result: builder.result.take(), root: root?, blocks, passages, pooled: None })
}

/// `(inline ?e ?exit)` over a block's only way in, with its own exit, moves it instead of copying it.
fn splice(matched: &mut Match<Scene>, rhs: &Term, block: Block) -> Option<Root> {
    let (Some(Form::Inline), [edge, exit @ Term { kind: Kind::Var(_), .. }]) = (rhs.form(), &rhs.args[..]) else {
        return None;
    };
    let (edge, exit) = (Edge::from_u32(matched.build(edge)?), Value::from_u32(matched.build(exit)?));
    let (scene, func) = (&*matched.world, matched.world.func());
    let next = func[edge].to;
    let is_straight =
        func.code(func.terminator(block)) == Opcode::Jump && func[edge].from == block && func[next].preds.len() == 1;
    let is_movable = !scene.cfg.is_header(next) && !func[next].address_taken && exit == func.terminator(next);
    (scene.tidying && is_straight && is_movable && scene.builder.consumed.is_empty()).then_some(Root::Splice(edge))
}

fn build_value(matched: &mut Match<Scene>, term: &Term) -> Option<Value> {
    let value = Value::from_u32(matched.build(term)?);
    let scene = &mut *matched.world;
    scene.copy_of(value).filter(|&copy| scene.is_available(copy, scene.place))
}

fn old_edge(matched: &mut Match<Scene>, term: &Term) -> Option<Edge> {
    matched.build(term).map(Edge::from_u32)
}

fn build_exit(matched: &mut Match<Scene>, term: &Term) -> Option<NewExit> {
    match (&term.kind, &term.args[..]) {
        (Kind::Var(_), _) => {
            let exit = Value::from_u32(matched.build(term)?);
            matched.world.copy_exit(exit)
        }
        (Kind::Form(Form::Inline, _), [edge, rest]) => {
            let edge = old_edge(matched, edge)?;
            let is_speculative = !matched.world.surely_takes(edge);
            matched.world.enter(edge, is_speculative, HashMap::default())?;
            let blocks = matched.world.builder.blocks.len();
            let exit = build_exit(matched, rest)?;
            matched.world.leave(&matched.world.origins(&exit, blocks))?;
            Some(exit)
        }
        (Kind::Form(Form::Do, _), [effect, rest]) => {
            let effect = Value::from_u32(matched.build(effect)?);
            let effect = if matched.world.is(effect, Marks::NEW) {
                effect
            } else {
                matched.world.copy_call(effect, Opcode::Call, &[])?
            };
            matched.world.perform(effect);
            build_exit(matched, rest)
        }
        (Kind::Op(op, _), [call, edges @ ..]) if op.code == Opcode::Invoke => {
            let call = Value::from_u32(matched.build(call)?);
            let is_twin = |&node: &Value| {
                node != call && matched.world.func().code(node) == Opcode::Invoke && matched.world.is_alike(call, node)
            };
            let twins: Vec<Value> = matched.nodes.iter().map(|&node| Value::from_u32(node)).filter(is_twin).collect();
            let terminator = matched.world.copy_call(call, Opcode::Invoke, &twins)?;
            let edges = edges.iter().map(|edge| build_edge(matched, edge)).collect::<Option<Edges>>()?;
            matched.world.finish_exit(terminator, edges)
        }
        (&Kind::Op(op, _), operands) => {
            let (args, edges) = build_operands(matched, operands)?;
            matched.world.new_exit(op, args, edges)
        }
        _ => None,
    }
}

/// Builds values and edges. An edge of the CFG that stands many times is followed once.
fn build_operands(matched: &mut Match<Scene>, terms: &[Term]) -> Option<(Args, Edges)> {
    let (mut args, mut edges) = (Args::new(), Edges::new());
    let mut built: HashMap<Edge, Edge> = HashMap::default();
    matched.each(terms, &mut |matched, term| {
        if term.sort != Sort::Edge {
            return build_value(matched, term).map(|value| args.push(value));
        }
        let key = if matches!(term.kind, Kind::Var(_)) { old_edge(matched, term) } else { None };
        let edge = match key.and_then(|key| built.get(&key)) {
            Some(&edge) => edge,
            None => build_edge(matched, term)?,
        };
        built.extend(key.map(|key| (key, edge)));
        edges.push(edge);
        Some(())
    })?;
    Some((args, edges))
}

fn build_edge(matched: &mut Match<Scene>, term: &Term) -> Option<Edge> {
    match (term.form(), &term.args[..]) {
        (None | Some(Form::Taken | Form::Nth), _) => {
            let edge = old_edge(matched, term)?;
            matched.world.follow(edge)
        }
        (Some(Form::Twin), [edge]) => {
            let edge = old_edge(matched, edge)?;
            let twin = matched.world.twin(edge)?;
            Some(matched.world.new_edge(
                twin,
                NewEdge { inputs: Args::new(), origins: smallvec![(edge, matched.world.draft.flow[edge])] },
            ))
        }
        (Some(Form::Via), [edge, exit]) => {
            let edge = old_edge(matched, edge)?;
            in_new_block(matched, Some(edge), |matched| {
                matched.world.enter(edge, false, HashMap::default())?;
                let blocks = matched.world.builder.blocks.len();
                let exit = build_exit(matched, exit)?;
                matched.world.leave(&matched.world.origins(&exit, blocks))?;
                Some(exit)
            })
        }
        (Some(Form::Shared), [edge, onward]) => {
            let (edge, onward) = (old_edge(matched, edge)?, old_edge(matched, onward)?);
            matched.world.share(edge, onward)
        }
        (Some(Form::Block), [exit]) => in_new_block(matched, None, |matched| build_exit(matched, exit)),
        (Some(Form::Merge), [condition, yes, no]) => {
            let (condition, edges) =
                (build_value(matched, condition)?, [build_edge(matched, yes)?, build_edge(matched, no)?]);
            matched.world.merge(&edges, |inputs| (Opcode::Select, Args::from_slice(&[condition, inputs[0], inputs[1]])))
        }
        (Some(Form::MergeCases), operands) => {
            let (keys, edges) = build_operands(matched, operands)?;
            let cases = |inputs: &[Value]| {
                keys[1..]
                    .iter()
                    .zip(inputs)
                    .flat_map(|(&key, &input)| [key, if input == keys[0] { key } else { input }])
                    .collect::<Args>()
            };
            matched
                .world
                .merge(&edges, |inputs| (Opcode::Lookup, std::iter::once(keys[0]).chain(cases(inputs)).collect()))
        }
        (Some(Form::With), [edge, old, new]) => {
            let (edge, old, new) = (build_edge(matched, edge)?, build_value(matched, old)?, build_value(matched, new)?);
            let inputs = &mut matched.world.new_edges.get_mut(&edge)?.inputs;
            inputs.iter_mut().filter(|input| **input == old).for_each(|input| *input = new);
            Some(edge)
        }
        _ => None,
    }
}

/// An edge to a new block, which is a copy of the one that `passed` enters if that is given.
fn in_new_block(
    matched: &mut Match<Scene>,
    passed: Option<Edge>,
    build: impl FnOnce(&mut Match<Scene>) -> Option<NewExit>,
) -> Option<Edge> {
    let scene = &mut *matched.world;
    let inner = scene.new_host(passed);
    let outer =
        (std::mem::replace(&mut scene.place, inner), std::mem::take(&mut scene.builder.effects), scene.builder.state);
    let exit = build(matched);
    let scene = &mut *matched.world;
    (scene.place, scene.builder.effects, scene.builder.state) = outer;
    let (exit, host) = (exit?, inner.host?);
    if scene.tidying && scene.func().code(exit.terminator) == Opcode::Jump && exit.effects.is_empty() {
        // A block that only jumps is just an edge.
        let edge = exit.edges[0];
        scene.draft.func[edge].from = scene.place.host?;
        scene.draft.flow[edge] = passed.map_or(scene.draft.flow[edge], |passed| scene.draft.flow[passed]);
        return Some(edge);
    }
    let flow = match passed {
        Some(edge) => scene.share_of(scene.func()[edge].from)? * scene.draft.flow[edge],
        None => scene.total_flow(&exit.edges),
    };
    scene.draft.runs[host] = flow;
    scene.set_flows(&exit.edges, flow);
    scene.draft.func[host].name = passed.and_then(|edge| scene.copy_name(scene.func()[edge].to));
    scene.builder.blocks.push((host, exit));
    let edge = scene.new_edge(
        host,
        NewEdge { inputs: Args::new(), origins: passed.map(|edge| (edge, flow)).into_iter().collect() },
    );
    scene.draft.flow[edge] = flow;
    Some(edge)
}
